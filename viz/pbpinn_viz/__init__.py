"""Pictures, plots and reports of pbpinn's results."""
