"""Has Postgres note which tables the old processes write to, under each version of the schema.

It knows them by their connections' names, and so does not depend on how seckill shuts them out.
A write that is refused leaves no note, since the note is part of its transaction.
"""

from ..shop import Shop


def install(shop: Shop) -> None:
    shop.sql(f"""
        CREATE TABLE public.old_writes (version integer, table_name text);
        CREATE FUNCTION public.note_old_write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO public.old_writes
            SELECT max(version), TG_TABLE_NAME FROM {shop.name}.migrations
            EXCEPT SELECT * FROM public.old_writes;
            RETURN NULL;
        END $$""")
    for table in shop.sql(
        f"SELECT tablename FROM pg_tables WHERE schemaname = '{shop.name}'"
    ).split():
        shop.sql(f"""
            CREATE TRIGGER note_old_write AFTER INSERT OR UPDATE OR DELETE ON {table}
            WHEN (starts_with(current_setting('application_name'), 'old-'))
            EXECUTE FUNCTION public.note_old_write()""")


def tables_written(shop: Shop, old_version: int) -> tuple[list[str], list[str]]:
    """Before the switch, and after it."""
    query = "SELECT DISTINCT table_name FROM public.old_writes WHERE version {} {} ORDER BY 1"
    before, after = (shop.sql(query.format(compared, old_version)).split() for compared in "=>")
    return before, after
