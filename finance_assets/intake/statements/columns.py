"""The columns of a statement, as a table or as Parquet."""

from finance_assets.intake.headers import FileKind

STATEMENT = FileKind(
    "statement",
    required={
        "date": "booking_date book_date posting_date post_date posted_date entry_date bookg_dt day? "
        "transaction_date? value_date? fecha fecha_contable fecha_movimiento fecha_de_movimiento "
        "fecha_operación? fecha_de_operación? fecha_transacción? fecha_de_transacción? fecha_valor? "
        "data? data_lançamento? datum? buchungstag buchungsdatum",
    },
    optional={
        "amount": "amt transaction_amount gross gross_amount value? importe monto valor? "
        "bruto valor_bruto betrag montant",
        "reference": "ref reference_number end_to_end_id check_number? cheque_number? check? cheque? "
        "referencia documento? número_de_documento?",
        "description": "details? memo? narrative? narration? descripción concepto? detalle? glosa? "
        "descrição histórico? payee? verwendungszweck? libellé?",
        "balance": "running_balance saldo",
        "money_in": "credit credits credit_amount deposit deposits paid_in crédito créditos abono abonos "
        "haber depósito depósitos ingreso ingresos entrada entradas",
        "money_out": "debit debits debit_amount withdrawal withdrawals paid_out débito débitos cargo cargos "
        "debe retiro retiros egreso egresos salida salidas",
        "direction": "cdt_dbt_ind credit_debit_indicator debit_credit_indicator credit_debit debit_credit "
        "indicator dr_cr cr_dr d_c c_d débito_crédito naturaleza s_h soll_haben d_h debe_haber",
        "type": "transaction_type? tipo? tipo_de_movimiento?",
        "currency": "currency_code ccy moneda divisa",
        "status": "state estado",
        "account": "account_number account_no número_de_cuenta cuenta?",
        "fee": "fees comisión",
        "net": "net_amount neto valor_neto",
        "payout": "payout_id liquidación",
    },
    amounts=("amount", "money_in", "money_out", "fee", "net", "balance"),
    several=("amount", "fee", "net", "reference", "description"),
)
# The types of a gateway's rows that matter to how they are read. Any other is a row as its amounts say.
TYPES = {
    "fee": "fees comisión",
    "payout": "payouts liquidación",
    "out": "refund chargeback dispute reembolso devolución contracargo",
}
