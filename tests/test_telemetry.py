import os
import subprocess
import sys

from robuststance.telemetry import _OFF

SCRIPT = """
import huggingface_hub.constants, robuststance, onnxruntime
from huggingface_hub.utils import build_hf_headers
from onnx import TensorProto, helper
x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "g", [x], [y])
model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 15)])
onnxruntime.InferenceSession(model.SerializeToString())
print(build_hf_headers(token=False)["user-agent"])
"""


def test_a_users_own_session_writes_no_device_id_and_the_hub_learns_nothing(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name not in _OFF}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    agent = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
    assert "torch" not in agent
    assert not list(tmp_path.iterdir())
