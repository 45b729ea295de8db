"""Has Postgres note the switch, and which tables the old processes write to before and after it.

It knows them by their connections' names, and so does not depend on how seckill shuts them out.
Each note is part of the transaction that it tells of, so one that fails leaves none. The notes
are outside the shop's schema, where the switch does not lock them.
"""

from ..shop import Shop


def install(shop: Shop) -> None:
    shop.sql("""
        CREATE TABLE public.switches ();
        CREATE FUNCTION public.note_switch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO public.switches DEFAULT VALUES;
            RETURN NULL;
        END $$;
        CREATE TRIGGER note_switch AFTER INSERT ON migrations EXECUTE FUNCTION public.note_switch();

        CREATE TABLE public.old_writes (is_late boolean, table_name text);
        CREATE FUNCTION public.note_old_write() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO public.old_writes
            SELECT EXISTS (TABLE public.switches), TG_TABLE_NAME EXCEPT TABLE public.old_writes;
            RETURN NULL;
        END $$""")
    tables = shop.sql(f"SELECT tablename FROM pg_tables WHERE schemaname = '{shop.name}'")
    for table in tables.split():
        shop.sql(f"""
            CREATE TRIGGER note_old_write AFTER INSERT OR UPDATE OR DELETE ON {table}
            WHEN (starts_with(current_setting('application_name'), 'old-'))
            EXECUTE FUNCTION public.note_old_write()""")


def has_switched(shop: Shop) -> bool:
    return shop.sql("SELECT EXISTS (TABLE public.switches)") == "t"


def tables_written(shop: Shop, after_switch: bool) -> set[str]:
    query = f"SELECT table_name FROM public.old_writes WHERE is_late = {after_switch}"
    return set(shop.sql(query).split())
