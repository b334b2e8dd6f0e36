#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

static size_t home_of(const struct map *map, uint64_t key)
{
    return (size_t)((key * 0x9e3779b97f4a7c15U) >> 32) & (map->capacity - 1);
}

/* The slot that holds `key`, or the empty one where it belongs. */
static struct map_slot *find(const struct map *map, uint64_t key)
{
    size_t i = home_of(map, key);

    while (map->slots[i].key != 0 && map->slots[i].key != key)
        i = (i + 1) & (map->capacity - 1);
    return &map->slots[i];
}

static void grow(struct map *map)
{
    struct map old = *map;

    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->slots = mem_alloc(map->capacity, sizeof(*map->slots));
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].key != 0)
            *find(map, old.slots[i].key) = old.slots[i];
    }
    free(old.slots);
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->capacity ? find(map, key)->value : NULL;
}

void map_put(struct map *map, uint64_t key, void *value)
{
    if ((map->count + 1) * 4 > map->capacity * 3)
        grow(map);

    struct map_slot *slot = find(map, key);

    map->count += slot->key == 0;
    *slot = (struct map_slot){key, value};
}

void map_remove(struct map *map, uint64_t key)
{
    if (map->capacity == 0 || find(map, key)->key == 0)
        return;

    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(find(map, key) - map->slots);

    /* Pull back each later entry that the hole would cut off from its home. */
    for (size_t i = (hole + 1) & mask; map->slots[i].key != 0; i = (i + 1) & mask) {
        if (((i - home_of(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole] = (struct map_slot){0};
    map->count--;
}

void map_free_values(struct map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        free(map->slots[i].value);
    map_clear(map);
}

void map_clear(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

/* The key that holds `name`, or the free one for it.  Names of one hash take keys in a row. */
static uint64_t key_of(const struct map *index, const char *name)
{
    for (uint64_t key = ((uint64_t)text_hash(name) << 20) + 1;; key++) {
        const char *const *item = map_get(index, key);

        if (item == NULL || strcmp(*item, name) == 0)
            return key;
    }
}

void *name_index_get(const struct map *index, const char *name)
{
    return map_get(index, key_of(index, name));
}

void name_index_put(struct map *index, void *item)
{
    map_put(index, key_of(index, *(const char *const *)item), item);
}
