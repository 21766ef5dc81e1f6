-- sqlfluff:dialect:postgres
-- The two tables in which a PostgreSQL copy records what it holds.
create table if not exists ghvae_publication (
    home_id text primary key,
    published_at timestamptz not null,
    layouts jsonb not null
);
create table if not exists ghvae_files (
    table_name text,
    file text,  -- noqa: RF04
    tally text not null,
    primary key (table_name, file)
);
comment on table ghvae_publication is 'One row: which home wrote these tables, and when.';
comment on table ghvae_files is 'What ghvae has copied, so that it sends only changes.';
