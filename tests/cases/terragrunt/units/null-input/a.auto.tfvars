anything = "wins"
