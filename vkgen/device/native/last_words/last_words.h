/* If the process crashes, it prints `text` and exits with 1. NULL takes that back. The text must outlive its use. */
void set_last_words(const char *text);
