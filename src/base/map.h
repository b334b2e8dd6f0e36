/* A hash table from a non-zero 64-bit key to a pointer.  It starts as {0}. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

struct map_slot {
    uint64_t key; /* 0: empty */
    void *value;
};

/* To visit every entry, walk `slots` up to `capacity` and skip the empty ones. */
struct map {
    struct map_slot *slots;
    size_t count;
    size_t capacity;
};

/* NULL if the key is not there. */
void *map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, void *value);
void map_remove(struct map *map, uint64_t key);
/* Empties the map; the values are left alone. */
void map_clear(struct map *map);
/* Empties the map and calls free() on each value. */
void map_free_values(struct map *map);

/* An index of structs whose first member is a pointer to their name.  NULL if it is not there. */
void *name_index_get(const struct map *index, const char *name);
void name_index_put(struct map *index, void *item);

#endif
