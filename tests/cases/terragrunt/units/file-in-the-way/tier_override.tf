locals { tier = "written by a person" }
