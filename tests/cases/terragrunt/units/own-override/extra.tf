output "extra" { value = file("data/note.txt") }
