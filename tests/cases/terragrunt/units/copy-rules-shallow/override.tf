locals { tier = "copied" }
