"""Where each open dataset comes from: its repository, a pinned commit and the SHA-256 of each file that is read."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Upstream:
    name: str
    repository: str
    commit: str
    # Path in the repository -> hash. A path that ends in "/" is a folder, hashed as `sha256sum * | sha256sum` does.
    hashes: Mapping[str, str]


GITHUB = "https://github.com"
TOTTO_HOST, TOTTO_PATH = "https://storage.googleapis.com", "totto-public/totto_data.zip"
TOTTO_ARCHIVE = "addnoise.zip"  # in the repository of totto_linearised

UPSTREAMS = {
    upstream.name: upstream
    for upstream in (
        Upstream(
            "im-tqa",
            "SpursGoZmy/IM-TQA",
            "de356ea6777cb527d2a44444bf7b8cf77262a7ce",
            {
                "data/train_tables.json": "0d69436baebb4381230239d07b54a7366d19c0b32f87f36240e705193bab71e9",
                "data/train_questions.json": "58d79bc8a0d3bcaf8660121c69568eed8a1a5b7dd1dcba9ff75b47fecec35d35",
                "data/dev_tables.json": "1c423ba0ae5b4f7130bb8c31218073a6dbef66f697002580179730631ac6df69",
                "data/dev_questions.json": "cf8fbd111c225e1776d13d3a11709ee18350fcfd6511f41c49467acda80b4ef2",
                "data/test_tables.json": "ac47f11fc1a09e9425002dd4ad94287d83f1292f6fb08628eaaba9d44d85df2a",
                "data/test_questions.json": "9450f9a9cf35a524683a8f95ad72199719a3248a11000a13c482d0bc50dc9c60",
            },
        ),
        Upstream(
            "chase",
            "xjtu-intsoft/chase",
            "305d91cb4478e86ec5687b058742e8d2f436f5db",
            {
                "data/Chase.zip": "049c93b9db30dd82b20d0737df26837b58f7250188b6e754ebee3c72b7d8af62",
            },
        ),
        Upstream(
            "xinfotabs-zh",
            "XInfoTabS/dataset",
            "0a02e45b81c219270428a93e2c40dc02551a3ef9",
            {
                "data/zh/tables/": "e855377e1d49db3f00f1c58b38762eca7f160e7d554e15f5900a7b7e3d805e44",
                "data/zh/zh_hypothesis_train.csv": "62d68cba1269abd5fe700bec3ca72f2c5249aee39766f4904106813dfbe84844",
                "data/zh/zh_hypothesis_alpha1.csv": "2a2bf261111c568db25ceca3351ec3af52b423b0ecee6e3204f600f259f71eb1",
                "utilities/additional_data/table_categories.tsv": (
                    "3c6b6ff06b02f114c731ced709937e21a3eaec7ab37cbcd54e09c8a65099be1e"
                ),
            },
        ),
        Upstream(
            "kdconv",
            "thu-coai/KdConv",
            "653db76432de09a004ba708a68f8bbd5500e6bec",
            {
                "data/film/dev.json": "2f156d8d34bdd3eac31c196772156d36e017f8cb2255a2c312bd98e367ed363e",
                "data/film/test.json": "5ba2b79f9791bedbe5fe8a1bf5d7cbf277697743ee426ecd05459d9e28bcf21b",
                "data/music/dev.json": "ee34a4af167195db43fdcc910f8d125956222517f0572d248a069057493d557f",
                "data/music/test.json": "46f048c5db9dde45127cf6630b2fa06b685be369b71c5bc2dc3022d3f4bbad65",
                "data/travel/dev.json": "8d1f31295888cf61eff398bab8aa042f7fccd04a088bd63c939f0b79625a9093",
                "data/travel/test.json": "730426b0997b8375c8477c7e658c0ec645fced6ab8d546adda114b21cf30faac",
                "data/travel/kb_travel.json": "53f04f6e00be659fe9185cbef35020a1d672889f79430d36673803fedd21312b",
            },
        ),
        Upstream(
            "crosswoz-db",
            "thu-coai/CrossWOZ",
            "df82c9fdff91b9b130f2d6b89110d3870ba6260e",
            {
                "data/crosswoz/database/attraction_db.json": (
                    "89b0db1a11ce63233e822ead70c30522d5b7715542307b9235d8c4d69d18929d"
                ),
                "data/crosswoz/database/hotel_db.json": (
                    "5746b3846f285c82dd7640b50d3ac21f2ae929f52fdca2b603e452585a4a694e"
                ),
                "data/crosswoz/database/restaurant_db.json": (
                    "df3827ac9bd0536d4c7c92aa41c7071b240a8c85d8a24fbd6b8b25753382d296"
                ),
            },
        ),
        Upstream(
            "retqa",
            "jensenw1/RETQA",
            "f8f015d9c9ba416b7a3f1506f4e5f5679228550a",
            {
                "datasets/datasets.zip": "ef0c8bc5d0f9b84406354932e6c1123d292b0b607557ca1815ea11a409f39332",
                "database/markdown_tables/all_markdown_table.json.zip": (
                    "44b423913e68dd63fb39cea51a055d609eb7fc32ee18fb6f804ae22fd0490051"
                ),
            },
        ),
        Upstream(
            "fetaqa",
            "Yale-LILY/FeTaQA",
            "bbc441be807212d736c8c35a18146b530dde11d0",
            {
                "data/fetaQA-v1_dev.jsonl": "94ec2dcc2eaec580f4127958cb8847022c6db68ed58cf2c7c16222416d2f117e",
                "data/fetaQA-v1_test.jsonl": "3d4b9b1fd91bd5aef656b7bb8aa2a27ddb3a87c0c05afcc13018ae375ee0a6e4",
            },
        ),
        Upstream("totto", "google-research-datasets/ToTTo", "", {}),  # from TOTTO_HOST; its authors publish no hash
        Upstream(
            "totto_linearised",
            "hanxuhu/controllT2Trobust",
            "a68a35ddaa2d77745a4a565465a08b3ff2a3285b",
            {
                "test_table.txt": "d5e5897bc79072ad656482ef68254f3f493ed2783c1a205379903a2832dfe2ac",
                "test_reference.txt": "9f18984590292294df19916d143f7719e9d9892532ea18a38ad73e9d847629c4",
            },
        ),
    )
}
