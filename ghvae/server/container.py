"""Prefect's or MLflow's server as a service of infra/compose.yaml, on PostgreSQL."""

import os
import socket

import click

from ghvae import environment
from ghvae.server import guard, prefect_server


@click.command()
@click.argument("service", type=click.Choice(["prefect", "mlflow"]))
@click.option("--host", default=environment.HOST)
@click.option("--port", type=int, required=True)
@click.option("--database", required=True, help="Its address, as SQLAlchemy writes it.")
@click.option("--files", required=True, help="The folder for Prefect's UI or MLflow's artifacts.")
def _main(service: str, host: str, port: int, database: str, files: str) -> None:
    if not (secret := os.environ.get("HOME_SECRET")):
        raise click.ClickException("Set HOME_SECRET to what the home's file `secret` holds.")
    environment.set_defaults()
    if service == "prefect":
        os.environ |= prefect_server.UI_DEFAULTS | {
            "PREFECT_HOME": files,
            "PREFECT_SERVER_UI_STATIC_DIRECTORY": f"{files}/ui",
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": database,
        }
        from prefect.server.api.server import create_app

        app = create_app()
    else:
        from ghvae.tracking.ui import shared_application

        app = shared_application(database, files)
    # The other containers call it by the name of its service.
    guard.run(app, socket.create_server((host, port)), secret, [service], lifespan="on")


if __name__ == "__main__":
    _main()
