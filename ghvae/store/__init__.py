"""The home: its lock, its Parquet files and the warehouse."""
