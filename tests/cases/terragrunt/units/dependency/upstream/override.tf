locals { tier = "upstream" }
