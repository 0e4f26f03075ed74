"""The only reader of the disk, git and the environment.

`base.Workspace` is the interface. Its views are the disk, the git index, a git revision, and an
overlay that lays files over another view.
"""
