"""The model folder: its manifest, and the pipeline that builds its stages."""
