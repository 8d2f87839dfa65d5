from .evaluation import evaluate
from .loop import train
from .recipe import RECIPES, Recipe
from .report import Report, table, write_errors

__all__ = ["RECIPES", "Recipe", "Report", "evaluate", "table", "train", "write_errors"]
