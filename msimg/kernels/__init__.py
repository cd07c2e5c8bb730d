"""The inner loops. Python calls each `@kernel`; a `@helper` is inlined into its callers."""
