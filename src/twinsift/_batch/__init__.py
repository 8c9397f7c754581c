"""The batch engine: stages that run on an executor and talk through work files."""
