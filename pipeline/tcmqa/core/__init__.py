"""What every room needs: the project, its config, storage, text, and the declaration of a stage."""
