"""Pictures of sampled pages, as the site showed them beside the copy, the worst first."""
