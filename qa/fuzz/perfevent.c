/* pmdaperfevent's config file. */
#include "client/import/perfevent_conf.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    struct list sections = {0};
    struct reason why = {""};
    int line = 0;

    if (perfevent_parse(text, size, &sections, &line, &why) < 0) {
        REQUIRE(why.text[0] != '\0' && line >= 1 && (size_t)line <= size + 1);
        perfevent_free(&sections);
    }
    for (size_t i = 0; i < sections.count; i++) {
        const struct section *section = sections.items[i];

        REQUIRE(section->kind != SECTION_DERIVED || section->names.count > 0);
        /* A name goes into a comment of the new config, which it must not be able to end. */
        for (size_t k = 0; k < section->settings.count; k++)
            REQUIRE(strpbrk(((const struct setting *)section->settings.items[k])->name, "\r\n") ==
                    NULL);
    }
    perfevent_free(&sections);
    free(text);
    return 0;
}
