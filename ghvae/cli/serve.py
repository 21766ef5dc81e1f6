"""`ghvae serve`."""

from pathlib import Path

import click

from ghvae.terminal.options import home_option

PORT = click.IntRange(1, 65_535)


@click.command()
@click.option("--port", type=PORT, default=4300, show_default=True, help="The live report's port.")
@click.option("--prefect-port", type=PORT, default=4200, show_default=True, help="Prefect's port.")
@click.option("--mlflow-port", type=PORT, default=5000, show_default=True, help="MLflow's port.")
@home_option
def serve(home: Path, port: int, prefect_port: int, mlflow_port: int) -> None:
    """Run the flows on their schedules, with the live report and the Prefect and MLflow UIs.

    All listen on 127.0.0.1 and need the home's secret; the printed links sign you in. Where
    PREFECT_API_URL or MLFLOW_TRACKING_URI is set, that server is used instead. Stop with Ctrl-C or
    SIGTERM.
    """
    from ghvae.server.supervisor import supervise

    supervise(home, {"--prefect-port": prefect_port, "--mlflow-port": mlflow_port, "--port": port})
