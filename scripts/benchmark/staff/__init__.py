"""What the staff's work costs: their reads beside a sale, their searches, and an import."""
