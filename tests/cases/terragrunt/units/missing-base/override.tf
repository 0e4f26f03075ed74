locals { size = 2 }
