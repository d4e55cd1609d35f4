"""How PyTorch and its backends spell ops, dtypes and error codes, and the stock phrases of failed checks.

Each name here is a regular expression with no capturing group, so that they can be combined.
"""

#: As Python, ATen, C++, CANN, ONNX and OpenVINO write them.
DTYPE = r"""(?:
    (?:torch|numpy|np|xp)\.(?:half|float|double|cfloat|cdouble|chalf|long|int|short|bool)\b
  | (?:(?:torch|numpy|np|xp)\.)?(?:b?float|complex|q?u?int|bits|(?:mx|nv)?fp|bf)\d{1,3}(?:_e\dm\d\w*|_t|x\d)?\b
  | (?:Complex)?(?:Half|Float|Double)(?:\d_e\dm\d\w*)?\b
  | (?:BFloat16|Byte|Char|Short|Long|Bool|Q?U?Int\d*)\b
  | (?:DT|ACL)_(?:B?FLOAT|BF|DOUBLE|U?INT|BOOL|COMPLEX)\w*
  | [fiu](?:8|16|32|64)\b | (?<=[<>|])[fiuc]\d\d?\b
  | (?:double|half)\b(?![\ -](?:check|free|back|of|the))
  | (?:(?<=')|(?<=type\ )|(?<=for\ ))(?:bool|float|int|long)\b
)"""

#: With a namespace, as a vendor's kernel, or in the quotes of ATen's "not implemented for".
OP = r"""(?:
    (?:aten|prims?|quantized|c10d|_c10d_functional|torchvision|npu|xpu|onnx|mkldnn|opset\d+)(?:::|\.)\w+(?:\.\w+)?
  | aclnn\w+
  | (?<=")[^"\n]{1,60}(?="\ not\ implemented)
)"""

#: Whole names whose digits say which chip, format, rank or variant is meant. `_Z` starts a C++ symbol.
NAME_WITH_DIGITS = r"""(?:
    sm_?\d+a? | gfx\d\w+ | Ascend\d\w+ | w\d+a\d+ | q\d_[01k] | opset\ ?\d+ | \d-?[Dd] | _Z\w+
  | \w*bessel_[ijky]\d | [a-z_]+_v\d | (?:resnet|vgg|gpt|llama|yolov|mobilenet_?v)\d\w*
)"""

_CODE_WORD = r"(?:\w*code|status|errno|signal|ret|retval|rc|hresult|winerror|xid|exited\ with|error\ (?:no|number))"
#: These also come before a count or a distance, which has a word after it: "returned 17 rows", "error 12 is too large".
_MAYBE_CODE_WORD = r"""(?:
    (?<!max\ )(?<!mean\ )(?<!abs\ )(?<!absolute\ )(?<!relative\ )err(?:or)?
  | result | returns | returned | failed(?:\ with)?
)"""
_LINK = r"(?:\ (?:is|of|was))?\ ?[:=]?\ ?[(\[]?"
_STANDS_ALONE = r"(?=-?\w+\b(?!\ ?%|\ (?!(?:in|from|while|when|during|on|at|for)\ )[a-z]))"
#: The words before a number that names an error.
BEFORE_CODE = rf"(?i:\b(?:{_CODE_WORD}{_LINK}|{_MAYBE_CODE_WORD}{_LINK}{_STANDS_ALONE}))"
CODE_NUMBER = r"-?(?:0x:?[0-9a-fA-F]{1,8}|\d{1,10})\b(?![.:-]\d)"
#: A code that needs no words before it: CANN's EZ1001 and E39999, torch_npu's ERR00100, SIGSEGV, UR_RESULT_ERROR_X.
NAMED_CODE = r"""(?:
    E[A-Z\d]\d{4}\b | ERR\d{5}\b | SIG[A-Z]{3,6}\b | [45]\d\d(?=\ (?:Client|Server)\ Error)
  | [A-Z][A-Z\d_]*_(?:ERROR|STATUS)_[A-Z\d_]+ | (?:cuda|hip)Error[A-Z]\w+ | nccl[A-Z]\w+(?:Error|Usage|Argument)\b
)"""
CODE = rf"(?:{BEFORE_CODE}{CODE_NUMBER}|\b{NAMED_CODE})"

#: Says that something is missing, be it an op or a dtype.
MISSING = r"""(?i:
    not\ (?:currently\ |yet\ |been\ )?(?:implemented|support|available|registered|found) | n't\ support
  | un(?:supported|implemented) | could\ not\ (?:run|find) | \bno\ (?:\w+\ ){0,2}(?:kernel|attribute|rule|impl|support)
  | missing | only\ support
)"""

#: The messages of unittest's, pytest's, torch's and NumPy's checks. They are the same whatever was being checked.
STOCK_CHECK = r"""(?:
    \ is\ not\ (?:true|false|None|an\ instance) | ^unexpectedly\ | \ (?:unexpectedly|not)\ found\ in\
  | \ not\ (?:less|greater)\ than
  | ^\S.*\ [!=]=\ | ^\w+\ differ:| ^Items\ in\ the | ^Element\ counts | ^Regex\ (?:didn't|pattern|matched)
  | \ not\ (?:raised|triggered) | DID\ NOT\ | "\ does\ not\ match\ " | ^\S+\ is\ not\ \S+$
  | \ are\ not\ (?:close|equal|almost|strictly) | ^Not\ equal\ to\ tolerance | The\ values\ for\ attribute
  | does\ not\ match\ reference
)"""
#: Python's own errors that any line of any program may raise.
STOCK_ERROR = r"""(?:
    ^'?NoneType'?\ object | ^\w+\ index\ out\ of\ range | division\ (?:or\ modulo\ )?by\ zero | values\ to\ unpack
  | ^math\ (?:domain|range)\ error | ^pop\ from\ empty | ^returned\ non-zero | ^died\ with | ^timed\ out$
)"""
