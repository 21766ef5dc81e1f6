"""A database as an earlier MLflow left it."""

import sqlalchemy


def database_of_older_mlflow(uri):
    """Run all but the last three of MLflow's migrations, and return the revision."""
    from alembic import command
    from mlflow.store.db import utils

    from ghvae.tracking.database import _revisions

    engine, config = sqlalchemy.create_engine(uri), utils._get_alembic_config(uri)
    utils.InitialBase.metadata.create_all(engine)
    with engine.begin() as config.attributes["connection"]:
        command.upgrade(config, _revisions()[3])
        config.attributes["connection"].exec_driver_sql(
            "insert into registered_models (name) values ('earlier')"
        )
    engine.dispose()
    return revision(uri)


def revision(uri):
    with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect() as connection:
        return connection.exec_driver_sql("select version_num from alembic_version").scalar()
