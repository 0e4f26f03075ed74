locals { tier = "excluded" }
