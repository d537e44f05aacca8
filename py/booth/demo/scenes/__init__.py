"""All that the scripted agent can say. To add a scene, write its file and list it in `agent.py`."""
