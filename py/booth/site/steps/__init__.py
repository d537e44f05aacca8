"""Scripts of the build that run in Pyodide, under Deno."""
