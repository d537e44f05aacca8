"""What PyScript runs. The snapshot has done the importing already."""

import random

from booth.browser.main import start

random.seed()  # or every visitor would draw the snapshot's numbers
start()
