"""Make the shipped weights again, as runs in MLflow: `python -m ghvae.tracking.pretraining`."""

import time
from dataclasses import asdict
from pathlib import Path

import click
from mlflow.entities import Metric, Param

from ghvae.model import weights
from ghvae.tracking.database import reachable
from ghvae.tracking.registry import Registry
from ghvae.tracking.training import tracked_run
from ghvae.training.pretraining.recipe import Recipe, pretrain


def pretrain_tracked(registry: Registry, recipe: Recipe, folder: Path) -> tuple[Path, float]:
    """Returns the file of weights, and their gain in log-likelihood over the closed form."""
    file = folder / weights.shipped_file(recipe.mixture).name
    with reachable(), tracked_run(registry, f"pretraining {file.stem}", {}) as run_id:
        model, curves = pretrain(recipe)
        file.write_bytes(weights.to_bytes(model))
        now = int(time.time() * 1000)
        registry.client.log_batch(
            run_id,
            [Metric(name, y, now, step) for name, points in curves.items() for step, y in points],
            [Param(name, str(value)) for name, value in asdict(recipe).items()],
        )
        registry.client.log_artifact(run_id, str(file))
    return file, curves["gain_over_closed_form"][-1][1]


@click.command()
@click.option("--seed", default=0, type=click.IntRange(0), help="Of the streams and of training.")
@click.option("--out", default=weights.SHIPPED, type=Path, help="The folder for the weights.")
@click.option("--home", default="ghvae-home", type=Path, help="The folder with mlflow.db.")
@click.option("--mixture/--one-gaussian", default=None, help="Make only one of the two models.")
def main(seed: int, out: Path, home: Path, mixture: bool | None) -> None:
    """Pretrain the models on simulated streams."""
    for folder in (out, home):
        folder.mkdir(parents=True, exist_ok=True)
    registry = Registry(home.resolve())
    for each in (True, False) if mixture is None else (mixture,):
        file, gain = pretrain_tracked(registry, Recipe(mixture=each, seed=seed), out)
        click.echo(f"{file}: log-likelihood {gain:+.4f} a day against the closed form")


if __name__ == "__main__":
    main()
