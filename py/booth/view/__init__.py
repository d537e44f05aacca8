"""State in, keyed and escaped markup out. Nothing here touches the DOM."""
