"""Words to lemmas, tags and trees."""
