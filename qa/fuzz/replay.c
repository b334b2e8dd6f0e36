/* Runs a fuzzer on the files that are its arguments, without libFuzzer. */
#include "fuzz.h"

int main(int argc, char **argv)
{
    static uint8_t data[1 << 16];

    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");

        REQUIRE(file != NULL);

        size_t size = fread(data, 1, sizeof(data), file);

        (void)fclose(file);
        LLVMFuzzerTestOneInput(data, size);
    }
    return argc < 2;
}
