locals { tier = "template" }
