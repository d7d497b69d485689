import xlsxwriter

from finance_assets.core.records import Account
from finance_assets.intake.chart import read_chart
from finance_assets.intake.options import ReadOptions

AUTO = ReadOptions()


def puc(file, codes):
    path = file("\n".join(f"{code};Cuenta, {code}" for code in codes.split()))
    return {account.code: account for account in read_chart(path, AUTO, is_puc=True)}


def test_every_column_is_known_in_spanish(file):
    path = file(
        "Código;Nombre;Tipo;Cuenta padre;Monetaria;Por tercero;Rol;Moneda;Naturaleza\n"
        "0105;Caja;Activo;01;Sí;no;;usd;Débito\n39;Resultado;PATRIMONIO;;;;profit loss;;"
    )
    assert read_chart(path, AUTO) == [
        Account("0105", "Caja", "asset", "01", True, False, (), "USD", "debit", 2),
        Account("39", "Resultado", "equity", roles=("profit", "loss"), row=3),
    ]


def test_repeats_and_unknown_words_are_refused(file, problems):
    path = file("code,name,type,role\n1,A,equity,loss\n1,B,equity,\n2,C,equity,loss\n3,D,stuff,boss")
    said = problems(read_chart, path, AUTO)
    assert said[:2] == [
        "row 3, column code: '1' is already on row 2",
        "row 4, column role: 'loss' is already on row 2",
    ]
    assert len(said) == 4


def test_the_puc_is_derived_from_its_digits(file):
    chart = puc(file, "1 13 130505 133005 159205 220505 280505 417505 6135 7105 8405")
    assert {code: account[2:6] + account[8:9] for code, account in chart.items()} == {
        "1": ("asset", None, None, False, "debit"),
        "13": ("asset", "1", True, True, "debit"),
        "130505": ("asset", "13", True, True, "debit"),
        "133005": ("asset", "13", False, True, "debit"),
        "159205": ("asset", "1", False, False, "credit"),
        "220505": ("liability", None, True, True, "credit"),
        "280505": ("liability", None, None, True, "credit"),
        "417505": ("income", None, None, False, "debit"),
        "6135": ("expense", None, None, False, "debit"),
        "7105": ("clearing", None, None, False, "debit"),
        "8405": ("memo", None, None, False, "credit"),
    }


def test_puc_roles_go_to_leaves(file):
    chart = puc(file, "3605 360505 3705 421020 42102001 530525 53052501 53052502")
    assert {code: account.roles for code, account in chart.items() if account.roles} == {
        "360505": ("profit",),
        "3705": ("retained_earnings",),
        "42102001": ("fx_gain",),
    }
    assert puc(file, "3705 370505")["370505"].roles == ("retained_earnings",)


def test_the_puc_leaves_income_tax_untaxed_and_keeps_peso_accounts_in_pesos(file):
    chart = puc(file, "111005 11100501 111010 54 5405 540505 540510")
    assert [code for code, each in chart.items() if each.roles == ("deferred_tax",)] == ["540505", "540510"]
    assert [code for code, each in chart.items() if each.currency == "COP"] == ["111005", "11100501"]
    path = file("code,name,currency\n111005,Bancos,\n112505,Rotatorios moneda nacional,")
    stored = {"111005": Account("111005", "Bancos", "asset")}
    assert [each.currency for each in read_chart(path, AUTO, is_puc=True, stored=stored)] == [None, "COP"]


def test_what_a_puc_file_states_outranks_the_preset(file):
    path = file("code,name,monetary,role\n280505,Wallets,yes,\n429581,Pesos,,\n539595,Other,,rounding")
    wallets, pesos, other = read_chart(path, AUTO, is_puc=True)
    assert (wallets.monetary, pesos.roles, other.roles) == (True, (), ("rounding",))


def test_a_title_is_skipped_but_a_damaged_first_row_is_not(file, problems):
    assert [account.row for account in read_chart(file("Plan de cuentas\n1;Activo"), AUTO, is_puc=True)] == [
        2
    ]
    assert problems(read_chart, file("I;Activo\n11;Disponible"), AUTO, is_puc=True)[0].startswith("row 1")


def test_a_stored_account_keeps_what_the_file_does_not_state(file):
    stored = {"2805": Account("2805", "Wallets", "liability", "28", True, True, (), "USD", "credit", 2)}
    renamed = stored["2805"]._replace(name="Saldos")
    assert read_chart(file("code,name,type\n2805,Saldos,liability"), AUTO, stored=stored) == [renamed]
    of_puc = renamed._replace(is_puc=True)
    assert read_chart(file("28;Otros\n2805;Saldos"), AUTO, is_puc=True, stored=stored)[1] == of_puc
    whole = {**stored, "28": Account("28", "Otros", "liability")}
    assert read_chart(file("code;name\n2805;Saldos"), AUTO, is_puc=True, stored=whole) == [of_puc]
    assert read_chart(file("code,name,type,currency\n2805.0,Saldos,,"), AUTO, stored=stored) == [renamed]
    cleared = read_chart(file("code,name,type,currency,parent\n2805,Saldos,,none,none"), AUTO, stored=stored)
    assert cleared == [renamed._replace(currency=None, parent=None)]


def test_codes_are_read_as_they_were_meant(file, tmp_path):
    def codes(path):
        return [(account.code, account.parent) for account in read_chart(path, AUTO)]

    header = "code,name,type,parent\n"
    assert codes(file(f"{header}10.0,A,asset,\n1000.0,B,asset,10.0")) == [("10", None), ("1000", "10")]
    assert codes(file(f"{header}1.0,A,asset,\n1.1,B,asset,1.0")) == [("1.0", None), ("1.1", "1.0")]
    with xlsxwriter.Workbook(tmp_path / "chart.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", ["code", "name", "type"])
        sheet.write_row("B3", [105, "Cash", "asset"], book.add_format({"num_format": "0000"}))
        sheet.write_row("B4", [105, "Bank", "asset"])
    assert codes(tmp_path / "chart.xlsx") == [("0105", None), ("105", None)]
