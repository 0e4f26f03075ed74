locals { tier = "large" }
