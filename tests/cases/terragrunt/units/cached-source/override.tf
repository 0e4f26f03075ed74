locals { tier = "cached" }
