#include "format/imports.h"

typedef struct {
    const char *modules, *names; /* names of NULL stand for every class of the modules */
} Names;

/* Exact modules, never a prefix: torch itself holds functions that load or run anything. */
static const Names allowed[] = {
    {"collections", "OrderedDict defaultdict Counter deque"},
    {"builtins", "set frozenset bytearray bytes complex dict list tuple int long float bool str unicode object slice "
                 "range xrange Ellipsis"},
    {"_codecs", "encode"},
    {"copyreg", "_reconstructor"},
    {"argparse", "Namespace"},
    {"types", "SimpleNamespace"},
    {"typing", "Any"},
    {"datetime", "datetime date time timedelta timezone"},
    {"decimal", "Decimal"},
    {"pathlib pathlib._local", "Path PosixPath WindowsPath PurePath PurePosixPath PureWindowsPath"},

    {"torch._utils", "_rebuild_tensor _rebuild_tensor_v2 _rebuild_tensor_v3 _rebuild_parameter "
                     "_rebuild_parameter_with_state _rebuild_qtensor _rebuild_sparse_tensor "
                     "_rebuild_meta_tensor_no_storage _rebuild_nested_tensor _rebuild_wrapper_subclass "
                     "_rebuild_device_tensor_from_cpu_tensor _rebuild_device_tensor_from_numpy"},
    {"torch._tensor", "_rebuild_from_type _rebuild_from_type_v2"},
    {"torch", "Size device Tensor per_tensor_affine per_tensor_symmetric per_channel_affine per_channel_symmetric "
              "per_channel_affine_float_qparams strided sparse_coo bits1x8 bits2x4 bits4x2"},
    {"torch torch.cuda",
     "ByteStorage CharStorage BoolStorage ShortStorage IntStorage LongStorage HalfStorage BFloat16Storage FloatStorage "
     "DoubleStorage ComplexFloatStorage ComplexDoubleStorage QInt8Storage QUInt8Storage QInt32Storage QUInt4x2Storage "
     "QUInt2x4Storage UntypedStorage ByteTensor CharTensor BoolTensor ShortTensor IntTensor LongTensor HalfTensor "
     "BFloat16Tensor FloatTensor DoubleTensor"},
    {"torch.storage", "UntypedStorage TypedStorage"},
    {"torch.serialization", "_get_layout"},
    {"torch.torch_version", "TorchVersion"},
    {"torch.nn.parameter", "Parameter Buffer"},
    {"torch.nn.functional", "relu gelu silu"},
    {"torch._C._nn", "gelu"},
    {"torch.jit._pickle", "build_intlist build_doublelist build_boollist build_tensorlist build_tensor_from_id "
                          "restore_type_tag"},
    {"torch.nn.modules.activation torch.nn.modules.adaptive torch.nn.modules.batchnorm torch.nn.modules.channelshuffle "
     "torch.nn.modules.container torch.nn.modules.conv torch.nn.modules.distance torch.nn.modules.dropout "
     "torch.nn.modules.flatten torch.nn.modules.fold torch.nn.modules.instancenorm torch.nn.modules.linear "
     "torch.nn.modules.loss torch.nn.modules.module torch.nn.modules.normalization torch.nn.modules.padding "
     "torch.nn.modules.pixelshuffle torch.nn.modules.pooling torch.nn.modules.rnn torch.nn.modules.sparse "
     "torch.nn.modules.transformer torch.nn.modules.upsampling",
     NULL},

    {"numpy", "dtype ndarray float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool bool_"},
    {"numpy.dtypes", NULL},
    {"numpy.core.multiarray numpy._core.multiarray", "_reconstruct scalar"},
    {"numpy.core.numeric numpy._core.numeric", "_frombuffer"},
    {"numpy.random._pickle", "__randomstate_ctor __bit_generator_ctor __generator_ctor"},
    {"numpy.random._mt19937 numpy.random._pcg64", "MT19937 PCG64"},
    {"numpy.random.bit_generator", "SeedSequence __pyx_unpickle_SeedSequence"},
    {"joblib.numpy_pickle", "NumpyArrayWrapper"},

    {"omegaconf.base", "ContainerMetadata Metadata UnionNode"},
    {"omegaconf.dictconfig omegaconf.listconfig", "DictConfig ListConfig"},
    {"omegaconf.nodes", "AnyNode StringNode IntegerNode FloatNode BooleanNode BytesNode PathNode EnumNode"},
    {"lightning.fabric.utilities.data lightning_fabric.utilities.data pytorch_lightning.utilities.parsing",
     "AttributeDict"},

    {"transformers.training_args transformers.training_args_seq2seq",
     "TrainingArguments Seq2SeqTrainingArguments OptimizerNames ParallelMode"},
    {"transformers.trainer_utils",
     "IntervalStrategy SaveStrategy EvaluationStrategy HubStrategy SchedulerType FSDPOption ShardedDDPOption"},
    {"transformers.trainer_pt_utils", "AcceleratorConfig"},
    {"transformers.debug_utils", "DebugOption"},
    {"transformers.integrations.deepspeed transformers.deepspeed", "HfDeepSpeedConfig HfTrainerDeepSpeedConfig"},
    {"accelerate.state", "PartialState AcceleratorState"},
    {"accelerate.utils.dataclasses", "DistributedType DeepSpeedPlugin FullyShardedDataParallelPlugin"},
    {"accelerate.utils.deepspeed", "HfDeepSpeedConfig"},
};

/* Anything in or beneath one of these. */
static const char dangerous_packages[] =
    "os posix nt posixpath ntpath sys subprocess _posixsubprocess _winapi commands popen2 pty shutil socket _socket "
    "ssl asyncio multiprocessing concurrent threading _thread signal ctypes _ctypes cffi runpy code codeop compileall "
    "py_compile importlib imp _imp _frozen_importlib _frozen_importlib_external zipimport pkgutil pydoc site pdb bdb "
    "cProfile profile trace timeit doctest idlelib pickle _pickle cPickle marshal shelve dill cloudpickle pip "
    "ensurepip venv distutils setuptools webbrowser urllib urllib2 urllib3 http httplib ftplib smtplib telnetlib "
    "requests httpx aiohttp platform inspect gc atexit tempfile " COMPUTED_MODULE;

static const Names dangerous[] = {
    {"builtins", "eval exec execfile compile open file __import__ getattr setattr delattr globals locals vars apply "
                 "input breakpoint help reload"},
    {"io _io codecs", "open open_code FileIO"},
    {"operator _operator", "attrgetter methodcaller"},
    {"types", "CodeType FunctionType"},
    {"typing", "get_type_hints _eval_type"},
    {"logging.config", "fileConfig dictConfig listen"},
    {"yaml", "load unsafe_load full_load"},
    {"torch torch.serialization torch.jit torch.jit._serialization torch.hub numpy numpy.lib.npyio joblib "
     "joblib.numpy_pickle",
     "load"},
    {"torch.hub", "download_url_to_file load_state_dict_from_url"},
    {"torch.storage", "_load_from_bytes"},
    {"torch.utils.collect_env", "run run_and_read_all"},
    {"torch.utils.cpp_extension", "load load_inline"},
    {"numpy.testing._private.utils", "runstring"},
    {"pandas pandas.io.pickle", "read_pickle eval"},
};

static bool is_class_name(const char *name)
{
    name += *name == '_';
    return *name >= 'A' && *name <= 'Z' && !strchr(name, '.');
}

static bool is_among(const Names *table, size_t count, const char *module, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (word_in(module, table[i].modules) && (table[i].names ? word_in(name, table[i].names) : is_class_name(name)))
            return true;
    return false;
}

static bool first_part_in(const char *dotted, const char *words)
{
    char part[64] = {0};
    size_t length = strcspn(dotted, ".");
    return length < sizeof part && word_in(memcpy(part, dotted, length), words);
}

/* Protocol 4 lets a name walk attributes: ("torch.serialization", "os.system"), ("x", "f.__globals__"). */
static bool walks_into_danger(const char *name)
{
    if (first_part_in(name, dangerous_packages))
        return true;
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
        if (starts_with(dot + 1, "__") || first_part_in(dot + 1, dangerous_packages))
            return true;
    return first_part_in(name, "builtins __builtins__");
}

ImportRisk import_risk(const char *module, const char *name, bool in_torchscript)
{
    if (is_among(allowed, COUNT_OF(allowed), module, name) || (text_is(module, "torch") && dtype_named(name)))
        return IMPORT_ALLOWED;
    /* These name classes inside the archive, not Python modules. */
    if (in_torchscript && first_part_in(module, "__torch__"))
        return IMPORT_ALLOWED;
    /* A module that imports `os` offers it as an attribute. */
    if (first_part_in(module, dangerous_packages) || is_among(dangerous, COUNT_OF(dangerous), module, name) ||
        walks_into_danger(name))
        return IMPORT_DANGEROUS;
    return IMPORT_UNKNOWN;
}

bool record_imports(Probe *probe, const Pickles *pickles)
{
    bool in_torchscript = text_is(probe->inventory->format_name, "torchscript");
    for (size_t i = 0; i < pickles->globals.count; i++) {
        const Py *value = pickles->globals.items[i];
        Import import = {text_clone(probe->arena, value->global.spelling),
                         import_risk(value->global.module, value->global.name, in_torchscript)};
        if (!PUSH(probe->arena, &probe->inventory->imports, import))
            return false;
    }
    return true;
}
