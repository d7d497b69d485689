<!-- The image creates this user. It needs this as well to grant the named collection. -->
<clickhouse>
    <users><admin><named_collection_control>1</named_collection_control></admin></users>
</clickhouse>
