"""See what Terraform and OpenTofu override files really do."""

__version__ = "0.1.0"
