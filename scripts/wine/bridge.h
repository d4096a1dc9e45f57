/* A Wine process is a Linux one, so a DLL in it can call a Linux library once it knows where dlopen is. */
#define SYSV __attribute__((sysv_abi))

typedef struct Linker {
  void *(SYSV *open)(const char *path, int flags);
  void *(SYSV *find)(void *library, const char *name);
} Linker;

#define LINKER ((Linker *)0x600000000000)
