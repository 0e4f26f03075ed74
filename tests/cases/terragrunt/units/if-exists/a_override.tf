locals { tier = "overwritten" }
