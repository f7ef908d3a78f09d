"""Which models a project has, and exactly which weights their names stand for."""
