"""The reasons by which model providers say that an answer is not whole."""

# Each with the code of the RUN_ERROR that such an answer ends in. The page words these codes.
CUT_SHORT_CODES = {
    "length": "length",
    "max_tokens": "length",
    "max_output_tokens": "length",
    "content_filter": "content_filter",
    "safety": "content_filter",
    "refusal": "content_filter",
    "abort": "abort",
    "error": "abort",
    "insufficient_system_resource": "abort",
}
CUT_SHORT_MESSAGES = {
    "length": "The answer was cut off at the model's length limit.",
    "content_filter": "The provider's content filter stopped the answer.",
    "abort": "The model server gave up before the answer was finished.",
}
