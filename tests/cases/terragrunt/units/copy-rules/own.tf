output "extra" { value = [fileexists(".data/a.txt"), fileexists(".data/b.csv")] }
