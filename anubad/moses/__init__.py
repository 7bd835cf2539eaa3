"""What a user of Moses needs: its models in and out, its tables, and its n-best lists."""
