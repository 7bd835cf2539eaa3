"""Drivers for the toolkits that Anubad is measured against."""
