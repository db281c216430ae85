#include "roced/tools/compare/index.h"

#include <json-c/json.h>
#include <json-c/linkhash.h>

void index_done(Index *index)
{
    if (index->numbers)
        lh_table_free(TAKE(index->numbers));
    strv_done(&index->strings);
}

size_t index_find(const Index *index, const char *string)
{
    void *number = NULL;
    return index->numbers && lh_table_lookup_ex(index->numbers, string, &number) ? (uintptr_t)number
                                                                                 : SIZE_MAX;
}

size_t index_add(Index *index, const char *string)
{
    size_t number = index_find(index, string);
    if (number != SIZE_MAX)
        return number;

    if (!index->numbers)
        index->numbers = must(lh_kchar_table_new(4, NULL));
    number = index->strings.count;
    strv_add(&index->strings, string);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the table's values are pointers */
    if (lh_table_insert(index->numbers, index->strings.items[number], (void *)(uintptr_t)number) < 0)
        abort();
    return number;
}
