/* Finding and loading the CUDA module. */
#include "kernels/module.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/path.h"
#include "base/text.h"

#define MODULE_NAME "loadline-cuda.so"
#define MODULE_VARIABLE "LOADLINE_CUDA_MODULE"

static ll_path program_folder(void)
{
    ll_path program = {""};
    if (readlink("/proc/self/exe", program.text, sizeof program.text - 1) < 0)
        return (ll_path){"/"};
    return ll_path_folder(program.text);
}

static ll_status find_module(ll_path *path, ll_error *error)
{
    const char *named = getenv(MODULE_VARIABLE);
    if (named && named[0]) {
        /* Given a bare name, dlopen would search the system's folders. */
        *path = ll_path_join(named[0] == '/' ? "" : ".", named + (named[0] == '/'));
        if (!ll_path_exists(path->text))
            return LL_FAIL(error, LL_ENVIRONMENT, MODULE_VARIABLE " names %.800s, which does not exist",
                           named);
        return LL_OK;
    }
    static const char *const places[] = {MODULE_NAME, "../lib/loadline/" MODULE_NAME,
                                         "../lib64/loadline/" MODULE_NAME};
    ll_path folder = program_folder();
    for (size_t i = 0; i < LL_COUNT(places); i++) {
        *path = ll_path_join(folder.text, places[i]);
        if (ll_path_exists(path->text))
            return LL_OK;
    }
    return LL_FAIL(error, LL_ENVIRONMENT,
                   "the CUDA module is missing: " MODULE_NAME " is neither in %.700s nor in ../lib/loadline "
                   "from there; build loadline with nvcc on PATH, or set " MODULE_VARIABLE,
                   folder.text);
}

/* The dynamic linker's message starts with the file that it could not load. */
static ll_status explain_failure(const char *path, const char *cause, ll_error *error)
{
    if (ll_starts_with(cause, "libcuda.so"))
        return LL_FAIL(error, LL_ENVIRONMENT, "the NVIDIA driver is missing (%.400s)", cause);
    if (ll_starts_with(cause, "libcu"))
        return LL_FAIL(error, LL_ENVIRONMENT,
                       "the CUDA libraries are missing (%.400s); install the CUDA toolkit, or add its lib64 "
                       "folder to LD_LIBRARY_PATH",
                       cause);
    return LL_FAIL(error, LL_ENVIRONMENT, "cannot load the CUDA module %.400s: %.400s", path, cause);
}

static ll_status check_module(const ll_backend_module *module, const char *path, ll_error *error)
{
    if (!module)
        return LL_FAIL(error, LL_ENVIRONMENT, "%.800s is not a module of loadline", path);
    if (strcmp(module->version, LL_VERSION) != 0 || module->layout != LL_MODULE_LAYOUT)
        return LL_FAIL(error, LL_ENVIRONMENT,
                       "%.800s is from another build of loadline (%.20s) than this program (" LL_VERSION
                       "); build the two together",
                       path, module->version);
    return LL_OK;
}

ll_status ll_cuda_backend(const ll_backend **backend, ll_error *error)
{
    ll_path path;
    LL_TRY(find_module(&path, error));
    /* Never closed: the CUDA runtime leaves threads and exit handlers in it. */
    void *library = dlopen(path.text, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return explain_failure(path.text, dlerror(), error);
    const ll_backend_module *module = dlsym(library, "loadline_module");
    LL_TRY(check_module(module, path.text, error));
    *backend = module->backend;
    return LL_OK;
}

bool ll_cuda_may_open(void)
{
    const char *named = getenv(MODULE_VARIABLE);
    return (named && named[0]) || dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != NULL;
}
