output "extra" { value = "from the source" }
